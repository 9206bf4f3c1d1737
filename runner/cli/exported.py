"""predict.py in an exported model's folder."""

import gc
import re
from argparse import ArgumentParser
from pathlib import Path

from runner.cli.predicting import add_options, options_of, show_predictions
from runner.cli.status import exit_status
from runner.errors import ConfigError

_SETTING = re.compile(r"[\w.]+=.*(?<!\.csv)(?<!\.parquet)")


def main(folder: Path) -> int:
    gc.disable()  # collecting among the libraries' objects, as they are imported, is slow
    return exit_status(lambda: _predict(folder))


def _predict(folder: Path) -> int:
    parser = ArgumentParser(description="Apply the model that model_card.md describes to a table.")
    parser.add_argument("file", metavar="FILE", help="a table with the model's columns")
    parser.add_argument(
        "more",
        nargs="*",
        metavar="OUT",
        help=".csv or .parquet, else CSV is printed; then any hints on FILE: dataset.sheet=2",
    )
    parser.add_argument("--output", "-o", metavar="OUT", help="another way to name OUT")
    add_options(parser)
    args = parser.parse_intermixed_args()
    overrides = [word for word in args.more if _SETTING.fullmatch(word)]
    outputs = [word for word in (*args.more, args.output) if word and word not in overrides]
    if outputs[1:]:
        parser.error(f"there can be only one OUT, not {' and '.join(outputs)}")
    output = outputs[0] if outputs else None
    from runner.reports.progress import Progress
    from runner.runs.exported.opened import ExportedModel

    gc.freeze()
    gc.enable()
    try:
        with Progress(counts="rows explained").counting() as counter:
            table = ExportedModel(folder).predict(
                args.file, output, overrides=overrides, on_progress=counter, **options_of(args)
            )
    except ConfigError as error:
        if not isinstance(absent := error.__cause__, ModuleNotFoundError):
            raise
        # Its own remedy is to install an extra of ours.
        raise ConfigError(str(error).splitlines()[0], f"Run: pip install {absent.name}") from error
    show_predictions(table, output)
    return 0
