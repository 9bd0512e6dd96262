"""Every family of the study, by name. One is mended in the method when it fails, and never dropped or softened."""

from calibration.families import bodies, custom, formulas, graphs, knapsacks, orders, pairings

FAMILIES = {
    family.name: family
    for module in (graphs, pairings, knapsacks, orders, formulas, bodies, custom)
    for family in module.FAMILIES
}
