"""examples:
runner reproduce outputs/2027-01-02/10-15-00
runner reproduce outputs/2027-01-02/10-15-00/best.yaml dataset.path=moved/churn.csv
runner reproduce supplement --data tables/
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_overrides
from runner.cli.startup import import_scikit_learn
from runner.cli.terminal import say
from runner.engine.executors.processes import warm_up


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="RUN_OR_YAML", help="a run, a study, a bundle or a saved config"
    )
    add_overrides(parser)
    parser.add_argument("--candidate", metavar="ID", help="run only this candidate")
    parser.add_argument(
        "--data",
        metavar="PATH",
        action="append",
        help="a table that a bundle has only the hash of, or a folder of them",
    )


def execute(args: Namespace) -> int:
    from runner.api.reproduce import candidate_override, reproduce
    from runner.cli.leaderboard import show
    from runner.cli.main import main
    from runner.runs.folders import saved_command
    from runner.runs.locate import locate

    source = locate(args.source)
    if saved := saved_command(source):
        own = ["--config-dir", args.config_dir] if args.config_dir else []
        own += candidate_override(saved[0], args.candidate)
        return main([saved[0], "--config-name", str(saved[1]), *own, *args.overrides])
    warm_up()
    import_scikit_learn()
    found = reproduce(
        source,
        args.overrides,
        candidate=args.candidate,
        data=args.data,
        config_dir=args.config_dir,
    )
    if found.run is None:
        say(f"Not reproduced: {'; '.join(found.differences)}. Nothing was run.")
        return 1
    show(found.run)
    if found.matches and found.compared:
        say(f"\nReproduced: all {found.compared:,} fold scores match those of {args.source}.")
    elif not found.matches:
        why = "; ".join(found.differences) or "the scores match, but not the input"
        say(f"\nNot reproduced: {why}.")
        if not found.changes:
            say(
                "Data, config, code and package versions are the same. Does a step ignore its seed?"
            )
    for change in found.changes:
        say(f"  Since that run, {change}.")
    return int(not found.matches or found.run.failed)
