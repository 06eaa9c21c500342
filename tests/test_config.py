from pathlib import Path

import pytest
from footage import ROOT

from streamsal import Config, UsageError
from streamsal.cli.commands import settings_as_toml
from streamsal.cli.options import config_from, parser


def test_later_sources_win():
    Path("mine.toml").write_text("[objects]\nmax_count = 5\nmin_score = 0.5\n[grid]\nside = 100")
    arguments = ["--set", "objects.min_score=.6", "--config", "mine.toml", "--preset", "fast"]
    config = config_from(parser().parse_args([*arguments, "--max-objects", "2"]))
    assert (config.grid.side, config.objects.min_score, config.objects.max_count) == (100, 0.6, 2)
    assert config.decoder.skip_loop_filter


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"objects.max_cuont": 1}, "nearest is 'objects.max_count'"),
        ({"interval": 1}, "nearest is 'keyframes.interval'"),
        ({"grid.side": 10**6}, "grid.side must be a whole number from 64 to 512"),
        ({"roi.strength": float("nan")}, "roi.strength must be a number"),
        ({"bayes.enabled": 1}, "true or false"),
        ({"prior.mean": [1, 2]}, "three numbers"),
    ],
)
def test_a_bad_setting_is_named(values, message):
    with pytest.raises(UsageError, match=message):
        Config().with_values(values)


def test_a_file_saved_on_windows_reads_the_same():
    Path("mine.toml").write_bytes(b"\xef\xbb\xbf[roi]\r\nstrength = 4\r\n")
    assert Config().with_file("mine.toml").roi.strength == 4


def test_listed_settings_read_back():
    Path("all.toml").write_text(settings_as_toml(Config.preset("papers")), "utf-8")
    assert Config().with_file("all.toml") == Config.preset("papers")


def test_the_manual_lists_every_setting():
    assert settings_as_toml(Config()) in (ROOT / "docs/settings.md").read_text("utf-8")
