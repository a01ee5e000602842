"""The Chinese for every English template. Each module here holds the table of one area."""

from importlib import import_module
from pkgutil import iter_modules

CHINESE: dict[str, str] = {
    english: chinese
    for area in iter_modules(__path__)
    for english, chinese in import_module(f"{__name__}.{area.name}").TABLE.items()
}
