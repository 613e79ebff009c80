"""Model files record the version that wrote them."""

VERSION = "0.2.0"
