"""A recipe is one choice of stages. No code outside it asks which kind of model it is in."""

from kafedge.rul.recipes.base import Recipe
from kafedge.rul.recipes.health import HealthRecipe
from kafedge.rul.recipes.raw import RawRecipe
from kafedge.rul.recipes.trends import AgeRecipe, TrendsRecipe

RECIPES: dict[str, type[Recipe]] = {
    recipe.name: recipe for recipe in (HealthRecipe, TrendsRecipe, AgeRecipe, RawRecipe)
}

__all__ = ["RECIPES", "Recipe"]
