"""examples:
runner dataset=iris model=logistic
runner -m dataset=diabetes model=ridge,knn model.alpha=0.1,1,10 'model.n_neighbors=range(2,26)'
runner -m dataset.path=churn.csv dataset.target=Churn resampling=none,smote metric=f1
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_sweep


def add_arguments(parser: ArgumentParser) -> None:
    add_sweep(parser)
    parser.add_argument("--cfg", "-c", choices=["job"], help="print the config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help="accepted: --cfg always resolves")


def execute(args: Namespace) -> int:
    from runner.api.run import run, show_config

    places = {"config_name": args.config_name, "config_dir": args.config_dir}
    if args.cfg:
        print(show_config(args.overrides, **places), end="")
        return 0
    outcome = run(args.overrides, multirun=args.multirun, **places)
    from runner.cli.leaderboard import show

    show(outcome)
    return int(outcome.failed)
