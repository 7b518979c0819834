import base64
import random

import pytest
from fake_secrets import (
    TOKEN_FORMATS,
    basic_login,
    fill,
    password,
    private_key,
    service_account,
    token,
)

from pumice.privacy.credentials import redact

SURROUNDINGS = [
    "§",
    "Use § for now.",
    "It is §.",
    "`§`",
    "**§**",
    "(§), then",
    "[link](§)",
    "| § |",
    "密钥是§请保密",
    "old_§ leaked",
    "İİİ ß §\r\nnext",
    '"first\\n§\\nlast"',
    "VALUE=§",
    "API_TOKEN=§",
    "Authorization: Bearer §",
    "https://x-access-token:§@example.com/a.git",
]
PASSWORD_FORMS = [
    "DB_PASSWORD=§",
    "export PGPASSWORD='§' && psql",
    "SMTP_PASS=§ make mail",
    "DB_PASSWORD_PROD=§",
    "JWT_SECRET=§\r\nPORT=80",
    "ENV DB_PASSWORD §",
    "db:\n  password: §\n  port: 5432",
    "password: |\n  §\nport: 1",
    "- name: DB_PASSWORD\n  value: §",
    'password = "§"',
    "password = §",
    'password = """§"""',
    'os.environ.get("DB_PASSWORD", "§")',
    '<add key="Password" value="§"/>',
    '{"name": "DB_PASSWORD", "value": "§"}',
    "user: app\npass: §",
    "Password - §",
    'password: str = "§"',
    'dbPassword := "§"',
    "'password' => '§',",
    'config["password"] = "§"',
    '{"user": "app", "password": "§"}',
    '{\\"password\\": \\"§\\"}',
    "<password>§</password>",
    "spring.datasource.password=§",
    "**Password:** §",
    "Set `DB_PASSWORD=§` first.",
    "psql --password §",
    "psql --password=§ -h db",
    "mysql -u root -p§ shop",
    "curl -u admin:§ https://example.com",
    "sshpass -p § ssh box",
    "docker login -u ci -p § example.com",
    "redis-cli -h cache -a § ping",
    "CREATE USER app IDENTIFIED BY '§';",
    "postgres://app:§@db:5432/shop",
    "redis://:§@cache",
    "mongodb+srv://app:§@example.com/a?w=1",
    "app:§@tcp(db:3306)/shop",
    "jdbc:mysql://db/shop?user=app&password=§&ssl=true",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "host=db password=§ dbname=shop",
    "The password is §.",
    "the password for the staging database is `§`, ask first",
    'We changed the admin password to "§".',
    "数据库密码是§，请保密",
    "Mot de passe : §",
    "passwordSecret: §",
    "db.example.com:5432:shop:app:§",
    "Put `*:*:*:app:§` in .pgpass",
    "machine example.com login app password §",
    "| User | Password | Role |\n|---|---|---|\n| app | `§` | admin1 |\n| ci | ask Dana | none |",
    "password:: §",
    "password\t§",
    "Password:\n§\nUser: app",
    "The password is:\n\n```\n§\n```",
    "PASSWORD\xa0=\xa0§",
    "DB\\_PASSWORD=§",
    "DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§\x1b[0m",
    "DB_PASSWORD: ${DB_PASSWORD:-§}",
    'source.setPassword("§");',
    "process.env.DB_PASSWORD || '§'",
    'os.getenv("DB_PASSWORD", default="§")',
    "requests.get(url, auth=('admin', '§'))",
    "keytool -list -storepass §",
    "openssl pkcs12 -passin pass:§",
    "sqlcmd -U sa -P §",
    "echo '§' | docker login --password-stdin",
    "gh secret set DB_PASSWORD --body §",
    "ConvertTo-SecureString '§' -AsPlainText",
]
KEY_FORMS = [
    "API_KEY=§",
    "WEATHER_KEY=§",
    "https://example.com/a?key=§",
    "Twilio auth token: §",
    "DD_API_KEY: §",
    "aws_secret_access_key = §",
    "SECRET_KEY_BASE=§",
    '{"clientSecret": "§"}',
    "accessToken: '§',",
    "token: §",
    "//example.com/:_authToken=§",
    "X-Api-Key: §",
    'curl -H "Authorization: Bearer §" example.com',
    '{"Authorization": "Token §"}',
    "Cookie: theme=dark; sessionid=§; lang=en",
    "Set-Cookie: sid=§; Path=/; HttpOnly",
    "https://example.com/a?api_key=§&page=2",
    "[a](https://example.com/a?x=1&access_token=§)",
    "https://example.com/blob?sv=2022&sig=§",
    "https://§@example.com/a.git",
    "AccountName=shop;AccountKey=§;EndpointSuffix=example.com",
    "deploy --token § --yes",
    "The API key is §.",
]
ORDINARY = [
    "Design token: spacing is 4px",
    "The token: field",
    "max_tokens=4096",
    "MAX_TOKEN=4096",
    'password = os.environ["DB_PASSWORD"]',
    "password = get_password2()",
    "apiKey: process.env.API_KEY,",
    "connect(user=user, password=password)",
    "connect(password=pw1, user=user)",
    "API_KEY=$API_KEY",
    "DB_PASSWORD=${DB_PASSWORD:-}",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "PASSWORD=$(cat /run/secrets/db)",
    "API_KEY=<your-key>",
    "API_KEY=your-api-key-here",
    "DB_PASSWORD=\nDB_USER=app",
    "DB_PASSWORD_FILE=/run/secrets/db1",
    "PASSWORD=[redacted]",
    "PWD=/srv/app2",
    "token: str",
    "anchors:\n  - src/auth.py::hash_password s1:{h16}\n  - src/auth.py::API_KEY s1:{h16}",
    "Reset password SHOP-1234",
    'STORAGE_KEY = "shop-settings"',
    'fields = ["password", "address1"]',
    "existingSecret: postgres-login",
    "imagePullSecret: registry-login2",
    "tlsSecret: shop-example-com",
    "existingSecretKey: pg15-password",
    "secret: pg15-credentials",
    "secret: jwt-signing-key",
    'secret = "prod/stripe-api-key"',
    "The Helm chart needs\nsecret: shop-database-v2",
    "kubectl get secret pg15-shop-login",
    "api_key: os.environ/SHOP_API_KEY",
    "password: env:DB_PASSWORD",
    "DB_PASSWORD=op://shop/db1/password",
    "DB_PASSWORD=vault:secret/data/db1#password",
    "password: ref+vault://kv/db1#/password",
    "password: s3://bucket/db1",
    "API_KEY=arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-Ab12Cd",
    "API_KEY=projects/123456789/secrets/shop/versions/2",
    "private_key: keys/id_ed25519",
    "SECRET_KEY=/Prod/Shop/Key",
    "private_key: certs/shop2.pem",
    "password: file:/run/secrets/db1",
    "password: !secret db_password",
    "hostname:port:database:username:password",
    "arn:aws:iam::123456789012:role/shop and fe80:5432:ab:cd:ef",
    "Passphrase: ask the release manager",
    "| Field | Password |\n|---|---|\n| hash | argon2id |\n| length | required |",
    "sk-ecdsa-sha2-nistp256@openssh.com and sk-learn-RandomForestClassifier",
    "sk-learn-cache-{h40} and sk-xxxxxxxxxxxxxxxxxxxxxxxx",
    "suspiciousActivityReportGeneratorFactoryBean",
    "CACHE_KEY={h40}",
    "ASIAPACIFICREGIONSALESREPORT",
    "private_key: ed25519.Ed25519PrivateKey",
    "client_secret = secrets.token_hex(32)",
    "login(password=auth[1])",
    "[Password Protection](https://example.com/user42/plugin)",
    "a library identified by 'name'",
    "password: str",
    "password: Optional[str] = None",
    "password_min_length = 12",
    '{"password": "Password is required"}',
    "if password == other1:",
    "the password is hashed with argon2",
    "The password is argon2id-hashed.",
    "The password is base64-encoded.",
    "The password is wrong.",
    "Password: must be at least 12 characters",
    "Pass --password to the command.",
    "docker login --password-stdin",
    "mysql -u root -p shop",
    "First pass: 120ms",
    "sk-learn",
    "sk-learn-compatible-estimators-for-2024",
    "task-queue-worker-configuration-v2",
    "npm_config_registry and hf_hub_download_with_progress_and_retries",
    "git@github.com:a/b",
    "ssh://git@example.com:22/a/b",
    "https://example.com:8080/@name/post",
    "postgres://user:password@localhost/db",
    "postgres://app:${DB_PASSWORD}@db/shop",
    "Authorization: Bearer <token>",
    "Authorization: Bearer $TOKEN",
    "Authorization: OAuth2 with scopes",
    "Use Bearer authentication.",
    'design_token: "color-primary-500"',
    "cache_key = user:1234:profile",
    "Keys start with -----BEGIN PRIVATE KEY----- and are kept in the vault.",
    "auth: {h40}",
    "Fixed auth in {h40}, key {h7}",
    "key: {h8}-{h4}-{h4}-{h4}-{h12}",
    "The cache key is {h64}",
    "Fixed the refresh token: {h40}",
    "key = sha256:{h64}",
    "integrity: sha512-{b86}==",
    "public_key: {b43}=",
    "pwd = (self.password.encode('utf-8') if text else raw)",
    "user_pass = '%s:%s' % (user, secret)",
    "echo $TOKEN | docker login --password-stdin",
    "To reset a password:\nSettings",
    "docker run --name mongo -p 27017:27017 mongo",
    'URL_PAT = r"https?://[a-z0-9.]+"',
    "certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t{b200}",
]


@pytest.mark.parametrize("kind", TOKEN_FORMATS)
def test_a_provider_token_goes_whole_wherever_it_stands(kind):
    for template in TOKEN_FORMATS[kind]:
        for seed, around in enumerate(SURROUNDINGS * 3):
            result = redact(around.replace("§", fill(template, seed)))

            assert result == (around.replace("§", "[redacted]"), (kind,))


def assert_only_the_secret_goes(form, secret):
    result = redact(form.replace("§", secret))

    assert result.text == form.replace("§", "[redacted]"), secret
    assert len(result.kinds) == 1
    assert redact(result.text) == (result.text, ())


@pytest.mark.parametrize("form", PASSWORD_FORMS)
def test_a_password_goes_and_its_setting_stays(form):
    for secret in [*map(password, range(20)), "hunter2", "p@ss#w0rd!", "Summer2024!"]:
        assert_only_the_secret_goes(form, secret)


@pytest.mark.parametrize("form", KEY_FORMS)
def test_a_key_of_no_known_format_is_found_by_its_name(form):
    for seed in range(20):
        for template in ("{a32}", "{h32}", "{a20}-{a9}_{a12}"):
            assert_only_the_secret_goes(form, fill(template, seed))


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("§", token(seed=1) + token(seed=2)),
        ("POSTGRES_PASSWORD=§", "swordfish"),
        ("password: §\nuser: app", "swordfish"),
        ('passphrase = "§"', "correct horse battery staple"),
        ('{"password": "§"}', 'one\\"two'),
        ("The password is §.", "correct-horse-battery-staple"),
        ("Passphrase: §\nUser: app", "correct horse battery staple"),
        ("The proxy takes § now", "sk-" + "abcdefghijklmnopqrstuvwx"),
        ("The proxy takes § now", fill("sk-gateway-prod-{h32}")),
        ("The proxy takes § now", fill("sk-{h8}-{h4}-{h4}-{h4}-{h12}")),
        ("In the Helm chart,\nclientSecret: §", "purple-monkey-dishwasher"),
        ("kubectl create secret generic a --from-literal=secret=§", "purple-monkey-dishwasher"),
        ("DB_PASSWORD=§", "пароль-от-базы"),
        ("amqp://app:§@queue/", "ab/cd+ef"),
        ("Use § now", token().replace("_", "\\_")),
        ("Use \u200b§\u200b now", token()[:9] + "\u200b" + token()[9:]),
        ("AZURE_DEVOPS_PAT=§", fill("{a52}")),
        ("client-key-data: §\nname: a", base64.b64encode(private_key().encode()).decode()),
        ("§\nNext line", base64.encodebytes(private_key().encode()).decode().strip()),
        ("Authorization: Basic §", basic_login()),
        ('{"auth": "§"}', basic_login()),
        ("HEROKU_API_KEY=§", fill("{h8}-{h4}-{h4}-{h4}-{h12}")),
        ("https://hooks.slack.com/§", fill("services/T{A10}/B{A10}/{a24}")),
        ("https://discord.com/api/webhooks/§", fill("{d18}/{u68}")),
    ],
)
def test_an_unusual_secret_goes_whole(form, secret):
    assert_only_the_secret_goes(form, secret)


def test_an_aws_secret_key_is_known_by_the_id_beside_it():
    commit = fill("{h40}")

    result = redact(f"{token('aws-access-key')},{fill('{b40}')} since {commit}")

    assert result == (
        f"[redacted],[redacted] since {commit}",
        ("aws-access-key", "aws-secret-key"),
    )


@pytest.mark.parametrize(
    "key",
    [
        private_key("PRIVATE KEY"),
        private_key("OPENSSH PRIVATE KEY").replace("\n", "\r\n"),
        private_key("EC PRIVATE KEY").replace("\n", " "),
        private_key().replace("\n", "\n> "),
        private_key().replace("\n", "\\n").replace("/", "\\/"),
        private_key(headers=["Proc-Type: 4,ENCRYPTED", fill("DEK-Info: AES-128-CBC,{h32}"), ""]),
        private_key("PGP PRIVATE KEY BLOCK", headers=["Version: 2", ""]),
        private_key().rpartition("\n")[0],
        private_key()[:105],
        private_key().split("\n", 3)[3],
        *(private_key().replace("\n", f"\n{mark}") for mark in ("-", "+", "// ", "; ")),
    ],
    ids=range(14),
)
def test_a_private_key_goes_whole_and_the_prose_after_it_stays(key):
    result = redact(f"Before\n{key}\n\nRotate it in March.")

    assert result == ("Before\n[redacted]\n\nRotate it in March.", ("private-key",))


def test_a_private_key_inside_json_is_one_credential():
    result = redact(service_account())

    assert result.kinds == ("private-key",)
    assert result.text == '{"type": "service_account", "private_key": "[redacted]\\n"}'


@pytest.mark.parametrize("template", ORDINARY)
def test_ordinary_text_is_untouched(template):
    for seed in range(10):
        text = fill(template, seed)

        assert redact(text) == (text, ())


def test_a_note_of_mixed_lines_loses_exactly_its_secrets():
    rng = random.Random(1)
    for seed in range(200):
        lines = [(form, password(seed)) for form in rng.sample(PASSWORD_FORMS, 3)]
        lines += [(form, fill("{a32}", seed)) for form in rng.sample(KEY_FORMS, 3)]
        lines += [(fill(text, seed), "") for text in rng.sample(ORDINARY, 6)]
        rng.shuffle(lines)

        result = redact("\n".join(form.replace("§", secret) for form, secret in lines))

        assert result.text == "\n".join(form.replace("§", "[redacted]") for form, _ in lines)
        assert len(result.kinds) == 6
