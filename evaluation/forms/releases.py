"""What an owner states to release data, on the page and through the API."""

from django import forms


class ReleaseForm(forms.Form):
    licence = forms.CharField(max_length=200, help_text="Such as CC-BY-4.0 or CC0-1.0.")
    citation = forms.CharField(
        max_length=2000, widget=forms.Textarea({"rows": 3}), help_text="How others should cite the data."
    )
    allowed = forms.BooleanField(
        label="The participants’ consent, and any source’s licence, allow this release"
    )
