pos(twice([a, a, b], a)).
pos(twice([c, d, e, f, d], d)).
pos(twice([g, h, i, j, k, i, l], i)).
pos(twice([m, n, o, p, q, r, p], p)).
neg(twice([a, b, c, a], b)).
neg(twice([d, e, d, f, g], f)).
neg(twice([h, i, j, k, h], j)).
neg(twice([l, m, n, o, p, l, q], p)).
