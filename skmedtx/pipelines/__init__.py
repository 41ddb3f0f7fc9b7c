"""Ready-made Pipelines, and taking a fitted one to a new source."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
