"""Tensors as the chunks of a Dask array, on two worker processes of this machine.

It needs `pip install "dask[array,distributed]"`. For more machines, give `Client` the address of
their scheduler instead.
"""

import dask
import dask.array as da
from dask.distributed import Client, LocalCluster

import tftensor as tft

ROWS, COLUMNS, BLOCKS = 50_000, 16, 8


def measurements(block: int) -> tft.Tensor:
    """Made on a worker, so the whole array is never in one place. Column 1 follows column 0."""
    rows = tft.randn((ROWS, COLUMNS), seed=block) * tft.arange(1.0, COLUMNS + 1)
    rows[:, 1] += 2 * rows[:, 0]
    return rows


def main() -> None:
    empty = tft.empty((0, 0))  # tells Dask the type and dtype of the chunks
    blocks = [dask.delayed(measurements)(block) for block in range(BLOCKS)]
    x = da.concatenate([da.from_delayed(block, (ROWS, COLUMNS), meta=empty) for block in blocks])
    scaled = (x - x.mean(axis=0)) / x.std(axis=0)
    correlation = scaled.T @ scaled / len(x)

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        env={"TFTENSOR_NUM_THREADS": "1"},  # the workers already share out the cores
    )
    with cluster, Client(cluster):
        correlation, widest = dask.compute(correlation, x.var(axis=0).argmax())

    print(f"{len(x):,} rows came back as a {type(correlation).__name__} of {correlation.shape}")
    print(f"Columns 0 and 1 correlate by {correlation[0, 1]:.2f}; column {widest} varies most")


if __name__ == "__main__":
    main()
