"""The tags that outputs inherit. Any other might say where, or with what, a video was made."""

from collections.abc import Mapping

_HARMLESS = {
    *("title", "artist", "album", "album_artist", "composer", "performer", "publisher"),
    *("genre", "description", "synopsis", "comment", "copyright", "language", "track", "disc"),
    *("date", "creation_time", "show", "network", "season_number", "episode_id", "episode_sort"),
}
_LOCATIONS = ("com.apple.quicktime.location.iso6709", "location", "location-eng")


def harmless(tags: Mapping[str, str]) -> dict[str, str]:
    return {key.lower(): text for key, text in tags.items() if key.lower() in _HARMLESS}


def location_in(tags: Mapping[str, str]) -> str | None:
    """The place of recording as ISO 6709 has it, such as +48.8577+002.2950/."""
    return next(filter(None, (tag(tags, key) for key in _LOCATIONS)), None)


def tag(tags: Mapping[str, str], name: str) -> str | None:
    """Matroska's names are in capitals."""
    return next((text for key, text in tags.items() if key.lower() == name), None)
