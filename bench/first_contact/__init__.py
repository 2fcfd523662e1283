"""The first-contact trial: real applications that Trodden was not developed on."""
