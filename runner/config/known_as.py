"""What pandas, R, scikit-learn and PyCaret call our keys, to answer an unknown key with ours."""

from collections.abc import Collection

from runner.errors import nearest

_ELSEWHERE = {
    "dataset.path": "file filename filepath filepath_or_buffer data csv input io",
    "dataset.target": "y label label_column target_column target_col response outcome dependent",
    "dataset.task": "problem problem_type task_type mode objective",
    "dataset.positive": "pos_label positive_class positive_label event event_level",
    "dataset.columns": "usecols cols col_select select x predictors features keep_features include",
    "dataset.drop": "ignore ignore_features ignored_columns exclude drop_columns remove",
    "dataset.query": "subset where filter rows nrows n_max",
    "dataset.deduplicate": "drop_duplicates distinct unique dedupe",
    "dataset.types": """dtype dtypes col_types col_classes converters parse_dates categorical
        categorical_features numeric_features date_features text_features strings_as_factors""",
    "dataset.levels": "ordinal_features ordinal categories ordered factor_levels",
    "dataset.id": "index index_col row_names id_column",
    "dataset.group": "groups fold_groups group_by group_column",
    "dataset.time": "date time_column timestamp date_column order_by",
    "dataset.weight": "weights sample_weight sample_weights case_weights weights_column",
    "dataset.missing": "na_values na na_strings na_rep nan null null_values missing_values",
    "dataset.header": "has_header headers no_header skip skiprows skip_rows",
    "dataset.names": "col_names column_names new_columns",
    "dataset.sheet": "sheet_name sheet_index worksheet",
    "dataset.encoding": "file_encoding charset locale",
    "dataset.separator": "sep delimiter delim delim_whitespace",
    "dataset.decimal": "dec decimal_mark decimal_comma thousands grouping_mark",
    "dataset.date_format": "dayfirst datetime_format time_format",
    "seed": "random_state random_seed session_id set_seed",
    "holdout": "test_size train_size test_data test prop",
    "validation": "cv fold_strategy cross_validation resamples tr_control",
    "validation.folds": "fold n_splits nfolds n_folds k v number",
    "validation.repeats": "n_repeats",
    "metric": "scoring optimize sort eval_metric",
    "model": "estimator models method learner algorithm",
    "scaler": "normalize normalize_method scale standardize",
    "imputer": "imputation_type numeric_imputation impute",
    "encoder": "encoding_method",
    "resampling": "fix_imbalance fix_imbalance_method sampling smote",
    "selector": "feature_selection",
    "reducer": "pca",
    "transform": "transformation",
    "target_transform": "transform_target",
    "outliers": "remove_outliers",
    "filter": "remove_multicollinearity low_variance_threshold",
    "executor.workers": "n_jobs jobs cores",
    "output_dir": "output out outdir",
}


def _bare(name: str) -> str:
    """`na.strings`, `na_strings` and `naStrings` are one name."""
    return name.casefold().replace("_", "").replace(".", "")


_OURS = {_bare(theirs): ours for ours, names in _ELSEWHERE.items() for theirs in names.split()}


def likely_key(typed: str, keys: Collection[str]) -> str | None:
    """The one of `keys` that `typed` names in another group, or in another tool's words."""
    group, _, rest = typed.partition(".")
    name = rest if rest and group in keys else typed
    ours = _OURS.get(_bare(name))
    inside = [key for key in keys if key.endswith(f".{name}")]
    candidates = [key for key in (ours, *inside, name) if key in keys and key != typed]
    if name == typed:
        candidates.sort(key=lambda key: key not in inside)
    return candidates[0] if candidates else None


def remedy_for(typed: str, keys: Collection[str], beside: Collection[str]) -> str:
    """`beside` holds the names at the level of the unknown one, which it may misspell."""
    likely = likely_key(typed, keys)
    if likely and likely != f"{typed}s":  # That is a mere slip, which is answered as others are.
        return f'Did you mean "{likely}"?'
    group, _, rest = typed.partition(".")
    return nearest(rest.partition(".")[0] if group in keys else group, beside)
