from django.conf import settings
from django.db import models


class Token(models.Model):
    """It acts as its user, with the roles that they hold at each call. Only its secret's digest is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(
        max_length=100, help_text="Where you will use it, such as “notebook on my laptop”."
    )
    read_only = models.BooleanField("only let it read", default=False)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name
