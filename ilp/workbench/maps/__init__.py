"""The Event maps page: from a map to an entity, a link, its sentences and their documents."""
