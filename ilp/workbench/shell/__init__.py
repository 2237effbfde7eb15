"""What all pages share: the served folder, a page's session, background jobs and widgets."""
