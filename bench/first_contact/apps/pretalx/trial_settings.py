"""pretalx's own settings, except that no mail leaves the process."""

from pretalx import settings

# A star import would leave out the settings whose names start with an underscore.
globals().update({name: value for name, value in vars(settings).items() if name.isupper()})
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
