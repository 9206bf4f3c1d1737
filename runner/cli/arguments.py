"""The arguments that several commands share."""

from argparse import ArgumentParser


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    add_config_dir(parser)


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir", "-cd", metavar="DIR", help="a folder of your own options and experiments"
    )


def add_sweep(parser: ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep values such as a,b")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="start from this config")
