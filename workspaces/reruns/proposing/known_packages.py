"""The packages behind common imports.

A name that is not here is never guessed at: it may be a file that the author left out, and a stranger may
have published a package under it.
"""

_SAME_NAME = """
accelerate altair arviz astropy autograd beartype bokeh catboost chex clarabel click cloudpickle colorama
cvxopt cvxpy cython dask datasets diffusers dill diffrax ecos einops emcee equinox flax gmpy2 gpytorch
gradio graphviz gudhi gym gymnasium h5py highspy hmmlearn httpx huggingface_hub hypothesis igraph imageio
ipywidgets jax jaxtyping jinja2 joblib jsonschema kaleido keras lifelines lightgbm loguru lxml marimo
matplotlib more_itertools mpmath nbformat networkx nltk numba numexpr numpy numpyro omegaconf openpyxl optax
optuna orjson ortools osqp packaging pandas patsy plotly polars psutil pulp pyarrow pydantic pymc pypdf
pytest regex requests rich safetensors scipy scs seaborn sentencepiece setuptools shap shapely six
sortedcontainers statsmodels sympy tabulate tensorflow threadpoolctl timm tokenizers toml tomli torch
torchaudio torchvision tqdm trackio transformers typer typing_extensions wandb xarray xgboost xlrd
"""

PACKAGE_BY_IMPORT = {
    **{name: name.replace("_", "-") for name in _SAME_NAME.split()},
    "Bio": "biopython",
    "IPython": "ipython",
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "flint": "python-flint",
    "mpl_toolkits": "matplotlib",
    "ot": "pot",
    "pylab": "matplotlib",
    "pysat": "python-sat",
    "pywt": "pywavelets",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "yaml": "pyyaml",
    "z3": "z3-solver",
}

# Each takes hundreds of megabytes with what it needs, and no other package loads it unasked.
_LARGE = """
accelerate bitsandbytes datasets deepspeed diffusers flash-attn flax gradio jax jupyter jupyterlab keras
lightning marimo notebook optax peft playwright pytorch-lightning sentence-transformers tensorflow timm
torch torch-geometric torchaudio torchvision trackio transformers triton vllm wandb xformers
"""
LARGE_PACKAGES = frozenset(_LARGE.split())
# Importing the first needs the others, if the work lists them, although it does not depend on them.
BACK_ENDS = {
    "transformers": ("torch", "accelerate"),
    "diffusers": ("torch",),
    "keras": ("tensorflow", "jax", "torch"),
}
