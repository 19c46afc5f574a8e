"""Transforms in which each output depends on one column, so that they can be run per value."""

from typing import Any

# Matched exactly: a subclass may combine columns.
_COLUMNWISE = frozenset(
    """Binarizer KBinsDiscretizer MaxAbsScaler MinMaxScaler OneHotEncoder OrdinalEncoder
    PowerTransformer QuantileTransformer RobustScaler SimpleImputer SplineTransformer
    StandardScaler TargetEncoder VarianceThreshold MissingIndicator GenericUnivariateSelect
    SelectFdr SelectFpr SelectFromModel SelectFwe SelectKBest SelectPercentile""".split()
)


def is_columnwise(transform: Any) -> bool:
    """For scikit-learn's encoders, scalers and selectors, and what sets `columnwise = True`."""
    if transform is None or isinstance(transform, str):  # 'passthrough' or 'drop'
        return True
    if getattr(transform, "__name__", "") == "transform" and hasattr(transform, "__self__"):
        transform = transform.__self__
    if getattr(transform, "columnwise", False) is True:
        return True
    if not type(transform).__module__.startswith("sklearn."):
        return False
    match type(transform).__name__:
        case "Pipeline":
            return all(is_columnwise(step) for _, step in transform.steps)
        case "ColumnTransformer":
            return all(is_columnwise(part) for _, part, _ in transform.transformers_)
        case "FunctionTransformer":
            return is_columnwise(transform.func)
        case name:
            return name in _COLUMNWISE
