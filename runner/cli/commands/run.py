"""examples:
runner dataset=iris model=logistic
runner -m dataset=diabetes model=ridge,knn model.alpha=0.1,1,10 'model.n_neighbors=range(2,26)'
runner -m dataset.path=churn.csv dataset.target=Churn resampling=none,smote metric=f1
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_sweep
from runner.cli.startup import import_scikit_learn
from runner.engine.executors.processes import warm_up
from runner.errors import ConfigError, nearest
from runner.standard_streams import print_data

_INFO = ("all", "config", "defaults", "searchpath")
_OURS = {
    "--cfg hydra": "Hydra's own config is not used. Try --cfg job, or --info.",
    "--cfg all": "Hydra's own config is not used. Try --cfg job, or --info.",
    "--info defaults-tree": "Use --info defaults.",
    "--info plugins": "See runner list executor and runner list search.",
}


def add_arguments(parser: ArgumentParser) -> None:
    add_sweep(parser)
    parser.add_argument("--cfg", "-c", metavar="job", help="print the config, and run nothing")
    parser.add_argument("--package", "-p", metavar="KEY", help="with --cfg, print only this part")
    parser.add_argument("--resolve", action="store_true", help="accepted: --cfg always resolves")
    parser.add_argument("--run", "-r", action="store_true", help="accepted: it is the default")
    parser.add_argument(
        "--info",
        "-i",
        nargs="?",
        const="all",
        metavar="|".join(_INFO),
        help="print the config, its files and their folders, and run nothing",
    )


def _check_flags(args: Namespace) -> None:
    for flag, value, served in (("--cfg", args.cfg, ("job",)), ("--info", args.info, _INFO)):
        if value is not None and value not in served:
            remedy = _OURS.get(f"{flag} {value}", nearest(value, served))
            raise ConfigError(f"{flag} {value} is not supported.", remedy)
    if args.package and not args.cfg and args.info not in ("all", "config"):
        raise ConfigError("--package picks a part of the printed config.", "Add --cfg job.")
    if args.run and args.multirun:
        raise ConfigError("--run and --multirun can't go together.", "Leave one out.")


def execute(args: Namespace) -> int:
    if args.info and "=" in args.info:  # an override that follows a bare --info
        args.overrides, args.info = [args.info, *args.overrides], "all"
    _check_flags(args)
    from runner.api.run import run, show_config

    places = {"config_name": args.config_name, "config_dir": args.config_dir}
    if args.cfg or args.info:
        shown = {"info": args.info or "config", "package": args.package}
        print_data(show_config(args.overrides, **places, **shown))
        return 0
    warm_up()
    import_scikit_learn()
    outcome = run(args.overrides, multirun=args.multirun, **places)
    from runner.cli.leaderboard import show

    show(outcome)
    return int(outcome.failed)
