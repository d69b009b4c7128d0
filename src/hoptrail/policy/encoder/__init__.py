"""The default policy: a pretrained text encoder under a small head that scores steps."""
