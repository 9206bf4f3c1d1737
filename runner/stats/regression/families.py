"""The families and links of generalised linear models by name, as statsmodels' classes."""

from collections.abc import Sequence
from typing import Any

from statsmodels.genmod import families
from statsmodels.genmod.families import links

from runner.errors import ConfigError, nearest

_LINKS = {
    "identity": links.Identity,
    "log": links.Log,
    "sqrt": links.Sqrt,
    "inverse": links.InversePower,
    "logit": links.Logit,
    "probit": links.Probit,
    "cloglog": links.CLogLog,
}
_POSITIVE = ("log", "identity", "sqrt", "inverse")
FAMILIES = {  # each with its links, the usual one first
    "gaussian": (families.Gaussian, ("identity", "log", "inverse")),
    "binomial": (families.Binomial, ("logit", "probit", "cloglog")),
    "poisson": (families.Poisson, _POSITIVE),
    "negative_binomial": (families.NegativeBinomial, _POSITIVE),
    "tweedie": (families.Tweedie, _POSITIVE),
    "gamma": (families.Gamma, _POSITIVE),
    "inverse_gaussian": (families.InverseGaussian, _POSITIVE),
}


def chosen_link(family: str, link: str | None, served: Sequence[str] = ()) -> str:
    """`link`, or for None the usual one. It must be among `served`, by default the family's."""
    served = served or FAMILIES[family][1]
    if link is not None and link not in served:
        raise ConfigError(f"link={link} does not go with family={family}.", nearest("", served))
    return link or served[0]


def distribution(family: str, link: str, dispersion: float = 1.0, power: float = 1.5) -> Any:
    """`dispersion` is the negative binomial's, and `power` the Tweedie family's."""
    shapes = {"negative_binomial": {"alpha": dispersion}, "tweedie": {"var_power": power}}
    return FAMILIES[family][0](link=_LINKS[link](), check_link=False, **shapes.get(family, {}))
