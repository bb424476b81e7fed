"""The tables of `handrail.toml`. The text under each key becomes the configuration reference."""

import msgspec


class Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass
