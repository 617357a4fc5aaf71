"""The chart of the LU's rate against n."""

from pathlib import Path

from records import MACHINES, Result

FEWEST_SIZES = 4


def size_of(result: Result) -> int:
    return int(result.case.rsplit("/", 1)[1])


def charted_results(results: list[Result]) -> list[Result]:
    """Those of the first machine that has enough for a curve."""
    usable = [each for each in results if each.case.startswith("lu/gpu/d/") and each.correct]
    for machine in MACHINES:
        points = [each for each in usable if each.machine == machine]
        if len(points) >= FEWEST_SIZES:
            return points
    raise ValueError(f"no machine has lu/gpu/d at {FEWEST_SIZES} sizes, which the chart needs")


def draw_chart(results: list[Result], path: Path) -> None:
    import matplotlib.pyplot as plt

    points = charted_results(results)
    curves: list[tuple[str, str, str, list[float | None]]] = [
        ("Ceiling: cuBLAS gemm", "#888888", "--", [each.ceiling_seconds for each in points]),
        ("Stria", "#0b62a4", "o-", [each.seconds for each in points]),
        ("cuSOLVER", "#d9730d", "s-", [each.peer_seconds for each in points]),
    ]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "stria"})
    figure, axes = plt.subplots(figsize=(7.2, 3.8), layout="constrained")
    for label, colour, style, times in curves:
        rates = {
            size_of(each): each.flops / seconds / 1e12
            for each, seconds in zip(points, times, strict=True)
            if each.flops and seconds
        }
        if rates:
            axes.plot(*zip(*rates.items(), strict=True), style, color=colour, label=label, ms=4)
    ticks = [n for n in map(size_of, points) if n.bit_count() == 1]
    commits = ", ".join(dict.fromkeys(each.commit for each in points))
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [f"{n:,}" for n in ticks])
    axes.set(xlabel="n", ylabel="TFLOP/s", ylim=(0, None))
    axes.set_title(f"Unchecked LU in double precision, on {points[0].hardware} ({commits})")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.savefig(path, metadata={"Date": None})
