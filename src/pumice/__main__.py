from pumice.cli.main import main

main()
