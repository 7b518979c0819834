"""Pure text: frontmatter, Markdown and file names."""
