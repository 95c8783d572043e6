"""The fast metrics against their formulas, written out one window at a time in plain NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import fuselab
from fuselab import metrics
from scenes import texture


def scene(shape, count=2, whole=True):
    """A noisy, brightened blend of the sources, then the sources; floats on 0..255."""
    sources = [texture(shape, seed).astype(float) for seed in range(count)]
    sources[1][:, ::2] = sources[1][:, ::2] * 0.2 + sources[0][:, ::2] * 0.8
    sources[1][: shape[0] // 3] = sources[0][: shape[0] // 3] * 0.9
    noise = np.random.default_rng(9).normal(0, 3, shape)
    images = [np.clip(1.2 * np.mean(sources, axis=0) + noise, 0, 255), *sources]
    return [np.rint(image) for image in images] if whole else images


def run(metric, images, **options):
    return metric(images[0], images[1:], data_range=255, **options)


@pytest.fixture(params=[(2, True), (3, False)], ids=["two 8-bit sources", "three finer ones"])
def images(request):
    """Tall enough for several strips, with odd sides."""
    return scene((131, 53), *request.param)


def bell(size, sigma):
    squares = (np.arange(size) - size // 2) ** 2
    weights = np.exp(-(squares[:, None] + squares) / (2 * sigma**2))
    return weights / weights.sum()


def local_mean(image, window):
    return np.einsum("yxij,ij->yx", sliding_window_view(image, window.shape), window)


def local_cov(first, second, window):
    means = local_mean(first, window) * local_mean(second, window)
    return local_mean(first * second, window) - means


def ssim_terms(x, y, window, c1=0.0, c2=0.0):
    mx, my = local_mean(x, window), local_mean(y, window)
    variances = local_cov(x, x, window) + local_cov(y, y, window)
    structure = (2 * local_cov(x, y, window) + c2) / (variances + c2)
    return structure * (2 * mx * my + c1) / (mx**2 + my**2 + c1), structure


def sobel(image, mode):
    return ndimage.sobel(image, 1, mode=mode), ndimage.sobel(image, 0, mode=mode)


def sigmoid(x, top, slope, middle):
    return top / (1 + np.exp(-slope * (x - middle)))


def halve(image):
    even = np.pad(image, [(0, side % 2) for side in image.shape], mode="edge")
    return (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4


def test_global_statistics(images):
    fused, *sources = images
    scores = fuselab.score(fused, sources, metrics="sd,sf,ei,cc,rmse,psnr", data_range=255)
    steps = sum(np.sum(np.diff(fused, axis=axis) ** 2) for axis in (0, 1))
    stack, repeated = np.array(sources), np.array([fused] * len(sources))
    assert scores == pytest.approx(
        {
            "sd": fused.std(),
            "sf": np.sqrt(steps / fused.size),
            "ei": np.hypot(*sobel(fused, "nearest")).mean(),
            "cc": np.mean([np.corrcoef(fused.ravel(), s.ravel())[0, 1] for s in sources]),
            "rmse": np.sqrt(np.mean((stack - fused) ** 2)),
            "psnr": peak_signal_noise_ratio(stack, repeated, data_range=255),
        }
    )


def test_scd(images):
    f, a, b = (image.ravel() for image in images[:3])
    expected = np.corrcoef(f - b, a)[0, 1] + np.corrcoef(f - a, b)[0, 1]
    assert run(metrics.scd, images[:3]) == pytest.approx(expected)


def test_histogram_metrics(images):
    fused, *sources = (np.floor(image + 0.5).ravel() for image in images)
    information, divergences = 0, []
    for source in sources:
        joint = np.histogram2d(source, fused, 256, [(0, 256)] * 2)[0] / fused.size
        p, q = joint.sum(axis=1), joint.sum(axis=0)
        seen, both = joint > 0, p * q > 0
        information += np.sum(joint[seen] * np.log2(joint[seen] / np.outer(p, q)[seen]))
        divergences.append(np.sum(p[both] * np.log2(p[both] / q[both])))
    assert run(metrics.mi, images) == pytest.approx(information)
    assert run(metrics.ce, images) == pytest.approx(np.mean(divergences))


def test_qg(images):
    dx, dy = np.swapaxes([sobel(image, "constant") for image in images], 0, 1)
    g, angle = np.hypot(dx, dy), np.arctan(dy / np.where(abs(dx) < 1e-4, 1e-9, dx))
    ratio = np.minimum(g[1:], g[0]) / np.maximum(g[1:], g[0])
    agreement = 1 - abs(angle[1:] - angle[0]) / (np.pi / 2)
    kept = sigmoid(ratio, 0.9994, 15, 0.5) * sigmoid(agreement, 0.9879, 22, 0.8)
    assert run(metrics.qg, images) == pytest.approx(np.average(kept, weights=g[1:]))


def test_nabf(images):
    dx, dy = np.swapaxes([sobel(image, "mirror") for image in images], 0, 1) / 8
    g, angle = np.hypot(dx, dy), np.arctan2(dx, dy) % np.pi
    ratio = np.minimum(g[1:], g[0]) / np.maximum(np.maximum(g[1:], g[0]), 1e-9)
    agreement = abs(abs(angle[1:] - angle[0]) - np.pi / 2) / (np.pi / 2)
    kept = np.sqrt(sigmoid(ratio, 0.9999, 19, 0.5) * sigmoid(agreement, 0.9995, 22, 0.5))
    lost = (1 - kept) * (g[0] > g[1:].max(axis=0))
    expected = np.average(lost, weights=np.where(g[1:] >= 2, g[1:] ** 1.5, 0.001))
    assert expected > 1e-3
    assert run(metrics.nabf, images) == pytest.approx(expected, rel=1e-5)


def test_ssim_equals_scikit_images(images):
    fused, *sources = images
    wang = {"gaussian_weights": True, "use_sample_covariance": False}
    expected = [structural_similarity(fused, s, data_range=255, **wang) for s in sources]
    assert run(metrics.ssim, images) == pytest.approx(np.mean(expected))
    expected = [structural_similarity(fused, s, data_range=2) for s in sources]
    assert run(metrics.ssim, images, window="box", peak=2, combine="sum") == pytest.approx(
        sum(expected)
    )


@pytest.mark.parametrize("whole", [True, False])
def test_ms_ssim(whole):
    images, scores = scene((161, 182), whole=whole), []
    for source in images[1:]:
        fused, score = images[0], 1
        for scale, exponent in enumerate([0.0448, 0.2856, 0.3001, 0.2363, 0.1333]):
            full, structure = ssim_terms(fused, source, bell(11, 1.5), 2.55**2, 7.65**2)
            score *= (full if scale == 4 else structure).mean() ** exponent
            fused, source = halve(fused), halve(source)
        scores.append(score)
    assert run(metrics.ms_ssim, images) == pytest.approx(np.mean(scores))


def test_mef_ssim(images):
    images[1][40:70, :30], images[2][50:90, :30] = 7, 200  # flat in one source, then in both
    scale, qualities, weights = images, [], bell(11, 1.5).ravel()
    for _ in range(3):
        patches = np.array([sliding_window_view(x, (11, 11)).reshape(-1, 121) for x in scale])
        patches -= patches.mean(axis=2, keepdims=True)
        fused, sources = patches[0], patches[1:]
        lengths = np.linalg.norm(sources, axis=2, keepdims=True)
        together = np.linalg.norm(sources.sum(axis=0), axis=1, keepdims=True)
        consistency = np.minimum((together + 1e-16) / (lengths.sum(axis=0) + 1e-16), 1 - 1e-9)
        lengths += 0.001
        mix = (lengths / 11) ** np.minimum(np.tan(np.pi / 2 * consistency), 10) + 2.2e-16
        ideal = np.sum(mix * sources / lengths, axis=0)
        ideal *= lengths.max(axis=0) / (np.linalg.norm(ideal, axis=1, keepdims=True) + 1e-99)
        x, y = (patch - (patch @ weights)[:, None] for patch in (ideal, fused))
        qualities.append(
            np.mean((2 * x * y @ weights + 7.65**2) / ((x * x + y * y) @ weights + 7.65**2))
        )
        scale = [halve(image) for image in scale]
    expected = np.prod(np.array(qualities) ** (np.array([0.0448, 0.2856, 0.3001]) / 0.6305))
    assert run(metrics.ms_ssim, images, variant="mef") == pytest.approx(expected, rel=1e-5)
    assert run(metrics.mef_ssim, images) == pytest.approx(expected, rel=1e-5)


def test_piella(images):
    def quality(fused, *sources):
        window = np.full((8, 8), 1 / 64)
        variances = np.array([local_cov(s, s, window) for s in sources])
        indices = [ssim_terms(fused, s, window)[0] for s in sources]
        return np.average(np.average(indices, 0, variances), weights=variances.max(axis=0))

    edges = [np.hypot(*(ndimage.prewitt(x, k, mode="constant") for k in (0, 1))) for x in images]
    assert run(metrics.qw, images) == pytest.approx(quality(*images))
    assert run(metrics.qe, images) == pytest.approx(quality(*images) * quality(*edges))


def test_qy(images):
    (f, a, b), window = images[:3], bell(7, 1.5)
    ab, af, bf = (ssim_terms(x, y, window)[0] for x, y in ((a, b), (a, f), (b, f)))
    mixed = np.average([af, bf], 0, [local_cov(a, a, window), local_cov(b, b, window)])
    assert 0.1 < np.mean(ab >= 0.75) < 0.9
    expected = np.where(ab >= 0.75, mixed, np.maximum(af, bf)).mean()
    assert run(metrics.qy, images[:3]) == pytest.approx(expected)


def test_vif_and_viff(images):
    def information(gain, variance, distortion, noise):
        return np.log10([1 + gain**2 * variance / (distortion + noise), 1 + variance / noise])

    scale, totals, ratios = images, 0, []
    for side in (17, 9, 5, 3):
        window = bell(side, side / 5)
        if side < 17:
            scale = [local_mean(image, window)[::2, ::2] for image in scale]
        fused, *sources = scale
        variance = np.array([local_cov(s, s, window) for s in sources])
        covariance = np.array([local_cov(s, fused, window) for s in sources])
        gain = np.maximum(covariance / variance, 0)
        terms = gain, variance, local_cov(fused, fused, window) - gain * covariance
        totals += information(*terms, 2).sum(axis=(2, 3))
        least = np.lexsort((-variance, gain), axis=0)[:1]
        chosen = (np.take_along_axis(term, least, 0) for term in terms)
        kept, available = (information(*chosen, 0.005 * 255**2) + 1e-7).sum(axis=(1, 2, 3))
        ratios.append(kept / available)
    assert run(metrics.vif, images) == pytest.approx(np.sum(totals[0] / totals[1]))
    assert run(metrics.viff, images) == pytest.approx(np.dot(ratios, [1, 0, 0.15, 1]) / 2.15)


def stretch_and_filter(images, sensitivity):
    stretched = [np.floor((x - x.min()) / np.ptp(x) * 255 + 0.5) for x in images]
    y, x = (np.fft.fftfreq(side) * side for side in images[0].shape)
    return stretched, np.fft.ifft2(
        np.fft.fft2(stretched) * sensitivity(np.hypot(y[:, None], x))
    ).real


def test_qcb(images):
    def blur(image, sigma):
        taps = np.exp(-(np.arange(-15, 16) ** 2) / (2 * sigma**2))
        return local_mean(np.pad(image, 15), np.outer(taps, taps) / (2 * np.pi * sigma**2))

    _, seen = stretch_and_filter(
        images,
        lambda r: np.exp(-((r / 15 / 15.387) ** 2)) - 0.7622 * np.exp(-((r / 15 / 1.3456) ** 2)),
    )
    contrast = np.abs([blur(image, 2) / blur(image, 4) - 1 for image in seen])
    masked = contrast**3 / (contrast**2 + 1e-4)
    kept = np.minimum(masked[1:], masked[0]) / np.maximum(masked[1:], masked[0])
    expected = np.average(kept, 0, masked[1:] ** 2).mean()
    assert run(metrics.qcb, images) == pytest.approx(expected, rel=1e-4)


def test_qcv(images):
    def blocks(image):
        return np.pad(image, ((0, 13), (0, 11))).reshape(9, 16, 4, 16).mean(axis=(1, 3))

    stretched, seen = stretch_and_filter(
        images, lambda r: 2.6 * (0.0192 + 0.036 * r) * np.exp(-((0.036 * r) ** 1.1))
    )
    salience = [blocks(np.hypot(*sobel(source, "constant")) ** 5) for source in stretched[1:]]
    errors = [blocks((source - seen[0]) ** 2) for source in seen[1:]]
    assert run(metrics.qcv, images) == pytest.approx(np.average(errors, weights=salience), rel=1e-5)


def window_information(first, second):
    """Builds the whole 9x9 joint distribution from the Frechet bound's cumulative one."""
    if np.array_equal(first, second):
        return 1
    p, q = (w.T.ravel() - w.min() if np.ptp(w) else np.ones(9) for w in (first, second))
    if not (np.ptp(p) and np.ptp(q)) or min(np.count_nonzero(p), np.count_nonzero(q)) == 1:
        return 0
    p, q, cells = p / p.sum(), q / q.sum(), np.arange(9)
    wanted = np.corrcoef(p, q)[0, 1]
    rows, columns = np.r_[0, p.cumsum()][:, None], np.r_[0, q.cumsum()]
    bound = np.minimum(rows, columns) if wanted >= 0 else np.maximum(rows + columns - 1, 0)
    spreads = [np.sqrt(x @ cells**2 - (x @ cells) ** 2) for x in (p, q)]
    share = wanted * np.prod(spreads) / np.sum(bound - rows * columns)
    joint = share * np.diff(np.diff(bound, axis=0), axis=1) + (1 - share) * np.outer(p, q)
    hp, hq, both = (-np.sum(x[x != 0] * np.log2(abs(x[x != 0]))) for x in (p, q, joint))
    return 2 * (hp + hq - both) / (hp + hq)


def thin_edges(image):
    dx, dy = np.abs(sobel(image, "nearest"))
    power, edges = dx**2 + dy**2, np.zeros(image.shape)
    around = np.pad(power, 1)
    for y, x in np.argwhere(power > 4 * power.mean()):
        across = dx[y, x] >= dy[y, x] and around[y + 1, x] <= power[y, x] > around[y + 1, x + 2]
        down = dy[y, x] >= dx[y, x] and around[y, x + 1] <= power[y, x] > around[y + 2, x + 1]
        edges[y, x] = across or down
    return edges


@pytest.mark.parametrize(
    ("feature", "extract"),
    [("gradient", lambda x: np.gradient(x, axis=1)), ("edges", thin_edges), ("pixels", np.asarray)],
)
def test_fmi(feature, extract):
    images = scene((45, 14))
    images[0][30:, 5:] = images[1][30:, 5:] = images[1][30:, 5:] // 3
    fused, *sources = (sliding_window_view(extract(x), (3, 3)).reshape(-1, 3, 3) for x in images)
    expected = np.mean([list(map(window_information, source, fused)) for source in sources])
    assert run(metrics.fmi, images, feature=feature) == pytest.approx(expected)


def test_the_tang_convention():
    fused, ir, visible = scene((50, 60))
    fused[:9, :9] = visible[:9, :9] = np.indices((9, 9)).sum(axis=0) % 2 + 254
    images = [fused, ir, visible]

    def entropy(*planes):
        counts = np.unique(np.reshape(planes, (len(planes), -1)), axis=1, return_counts=True)[1]
        return -np.sum(counts / fused.size * np.log2(counts / fused.size))

    def padded_ssim(source):
        x, y = (np.pad(image, 5, mode="edge") for image in (fused, source))
        return ssim_terms(x, y, bell(11, 1.5), 0.01**2, 0.03**2)[0].mean()

    expected = {
        "ag": np.sum(np.hypot(*np.gradient(fused)) / np.sqrt(2)) / (49 * 59),
        "sf": np.sqrt(sum(np.mean(np.diff(fused, axis=axis) ** 2) for axis in (0, 1))),
        "mi": sum(
            entropy(fused) + entropy(s) - entropy(*np.minimum([fused, s], 254))
            for s in (ir, visible)
        ),
        "psnr": 20
        * np.log10(255 / np.sqrt(np.mean((np.array([ir, visible]) - fused) ** 2) / 255**2)),
        "ssim": (padded_ssim(ir) + padded_ssim(visible)) / 2,
        "ms_ssim": run(metrics.ms_ssim, images, variant="mef"),
        "fmi": run(metrics.fmi, images, feature="edges"),
        "qg": run(metrics.qg, images, variant="hong"),
        "nabf": run(metrics.nabf, [ir, visible, fused]),
    }
    options = {"metrics": expected, "convention": "tang", "data_range": 255}
    assert fuselab.score(fused, ir=ir, visible=visible, **options) == pytest.approx(expected)
    assert fuselab.score(fused, [ir, visible], **options) == pytest.approx(expected)
