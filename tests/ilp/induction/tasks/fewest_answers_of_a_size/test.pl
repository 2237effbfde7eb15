pos(twice([a, b, c, c], c)).
pos(twice([d, e, f, d], d)).
neg(twice([g, h, h], g)).
neg(twice([i, j], i)).
