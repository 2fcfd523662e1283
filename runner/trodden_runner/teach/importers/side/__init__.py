"""Selenium IDE projects (`.side`)."""
