# Carbon dioxide four weeks ahead, beside the last-value forecast. Run make_data.py first.
name: co2
sources:
  weeks: {path: data/co2.csv}
target: {column: co2}
columns:
  co2: {lags: [4, 5, 6, 52, 56], rolling: [4, 52]}
forecast: {horizon: 4}
