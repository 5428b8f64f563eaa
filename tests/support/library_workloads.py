"""Typical student code for each large library. Each body returns a number, and may use NumPy as `np`."""

WORKLOADS = {
    "pandas": """\
import io
import pandas as pd
text = "k,v,d\\na,1,2020-01-01\\nb,2,2020-01-02\\na,4,2020-02-03"
table = pd.read_csv(io.StringIO(text), parse_dates=["d"])
totals = table.groupby("k", as_index=False).agg(total=("v", "sum"))
merged = table.merge(totals, on="k").query("v > 0").sort_values("v")
merged.pivot_table(index="k", values="v").to_csv("pivot.csv")
table.set_index("d")["v"].resample("MS").mean().rolling(2).mean()
table["d"].dt.tz_localize("UTC").dt.tz_convert("Europe/Paris").dt.day_name()
pd.get_dummies(table["k"].str.upper()), pd.cut(table["v"], 2), pd.crosstab(table["k"], table["v"])
table.describe().to_string(), table.info(), table.to_dict(), table.melt("k", "v"), str(table)
table.plot(x="d", y="v")
return int(merged["total"].sum())""",
    "sympy": """\
import sympy as sp
x, y = sp.symbols("x y")
f = sp.Function("f")
sp.simplify(sp.sin(x) ** 2 + sp.cos(x) ** 2), sp.integrate(x * sp.exp(-x), (x, 0, sp.oo))
sp.limit(sp.sin(x) / x, x, 0), sp.series(sp.exp(x), x), sp.dsolve(f(x).diff(x) - f(x))
sp.Matrix([[2, 1], [1, 2]]).eigenvals(), sp.latex(x / y), sp.sympify("x + 1"), sp.nsolve(sp.cos(x) - x, 1)
return int(sp.lambdify(x, x**2)(3) + max(sp.solve(x**2 - 9, x)))""",
    "sklearn": """\
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X, y = load_iris(return_X_y=True)
cross_val_score(make_pipeline(StandardScaler(), PCA(2), LogisticRegression()), X, y, cv=2, n_jobs=-1)
RandomForestClassifier(3, n_jobs=2).fit(X, y), HistGradientBoostingClassifier(max_iter=2).fit(X, y)
KNeighborsClassifier(algorithm="brute").fit(X, y).predict(X)
return 4 * len(set(KMeans(3).fit_predict(X)))""",
    "torch": """\
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
device = "cuda" if torch.cuda.is_available() else "cpu"
layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(392, 2)
model = nn.Sequential(*layers).to(device)
optimizer = torch.optim.Adam(model.parameters())
dataset = TensorDataset(torch.randn(32, 3, 16, 16), torch.randint(2, (32,)))
for worker_count in (0, 2):
    for images, labels in DataLoader(dataset, 16, True, num_workers=worker_count):
        optimizer.zero_grad()
        F.cross_entropy(model(images), labels).backward()
        optimizer.step()
torch.save(model.state_dict(), "model.pt"), model.load_state_dict(torch.load("model.pt"))
nn.LSTM(4, 4)(torch.ones(2, 2, 4)), nn.MultiheadAttention(4, 2)(*[torch.ones(2, 2, 4)] * 3)
torch.linalg.svd(torch.randn(64, 64)), torch.einsum("ij,jk,kl", *torch.ones(3, 2, 2)), str(images)
x = torch.tensor([6.0], requires_grad=True)
(x**2).backward(torch.ones(1))
return int(x.grad)""",
}
EXPECTED_RESULT = 12
