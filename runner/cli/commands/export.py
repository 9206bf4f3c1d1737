"""examples:
runner export outputs/2027-01-02/10-15-00 predictions -o out-of-fold.csv
runner export outputs/2027-01-02/10-15-00 config -o second.yaml --candidate c3fa1
"""

from argparse import ArgumentParser, Namespace

from runner.cli.terminal import notice
from runner.spec import EXPORTS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("what", metavar="WHAT", help=", ".join(EXPORTS))
    parser.add_argument(
        "--output", "-o", metavar="OUT", help=".csv or .parquet, or .yaml; else it is printed"
    )
    parser.add_argument("--candidate", metavar="ID", help="this one instead of the winner")


def execute(args: Namespace) -> int:
    from runner.api.export import export
    from runner.cli.terminal import deliver
    from runner.files import yaml_text

    made = export(args.run, args.what, args.output, candidate=args.candidate)
    if args.what != "config":
        deliver(made, args.output)
    elif args.output:
        notice(f"Wrote {args.output}")
    else:
        print(yaml_text(made), end="")
    return 0
