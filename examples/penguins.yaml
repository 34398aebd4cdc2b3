# How much does a penguin weigh? Run: foldwise train examples/penguins.yaml
name: penguins
sources:
  birds: {path: penguins.csv}
target: {column: body_mass_g}
columns:
  sex: {type: category, levels: [female, male]}
  flipper_length_mm: {type: number, min: 100, max: 300}
prepare:
  impute: {method: [median, knn]}
models:
  ridge: {}
  polynomial: {degree: [1, 2]}
  knn: {n_neighbors: [5, 10, 20]}
select: one_se
