"""Maps of the entities that extracted events link."""
