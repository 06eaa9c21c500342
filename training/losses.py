"""One loss for each head. `targets.py` describes the maps that they compare with."""

from torch.nn import functional as F


def soft_iou(chance, truth):
    shared = (chance * truth).flatten(1).sum(1)
    either = (chance + truth).flatten(1).sum(1) - shared
    slack = 0.002 * truth[0].numel()
    return ((shared + slack) / (either + slack)).mean()


def subject_loss(fine, coarse, masks):
    """Cross-entropy, heavier near outlines; IoU, which makes small subjects count; and the IoU
    of the shadows on each axis, which makes a limb count as much as it does in a box."""
    fine, truth = fine.float(), F.avg_pool2d(masks, 2)
    outline = (F.avg_pool2d(truth, 7, 1, 3, count_include_pad=False) - truth).abs()
    entropy = F.binary_cross_entropy_with_logits(fine, truth, 1 + 3 * outline)
    entropy += 0.4 * F.binary_cross_entropy_with_logits(coarse.float(), F.avg_pool2d(truth, 8))
    chance = fine.sigmoid()
    extent = sum(1 - soft_iou(chance.amax(axis), truth.amax(axis)) for axis in (2, 3))
    return entropy + 1 - soft_iou(chance, truth) + 0.15 * extent


def gaze_loss(logits, target):
    """Kullback-Leibler divergence, less the correlation, which rewards a well-placed peak."""
    density, seen = target.flatten(2).unbind(1)
    log_chance = F.log_softmax(logits.float().flatten(1) - 30 * (1 - seen), 1)
    trust = density.sum(1)
    shares = density / (trust[:, None] + 1e-9)
    divergence = (shares * ((shares + 1e-9).log() - log_chance)).sum(1)
    centred = (values - values.mean(1, True) for values in (log_chance.exp(), shares))
    return (trust * (divergence + 1 - F.cosine_similarity(*centred))).sum() / (trust.sum() + 0.1)


def face_loss(output, target):
    """CenterNet's focal loss (Zhou et al. 2019), and the error of the box near each centre."""
    logits, near, known = output[:, 0].float(), target[:, 0], target[:, 6]
    chance, centre = logits.sigmoid(), near == 1
    missed = -F.logsigmoid(logits) * (1 - chance) ** 2 * centre
    invented = -F.logsigmoid(-logits) * chance**2 * (1 - near) ** 4 * known
    misplaced = (output[:, 1:].float() - target[:, 1:5]).abs().sum(1) * target[:, 5]
    # The root keeps one crowd from drowning out the close-ups beside it.
    weights = (centre.sum((1, 2)) + 1.0) ** -0.5
    total = (missed + invented + misplaced).sum((1, 2))
    return (total * weights).sum() / (1 / weights).sum()


def text_loss(logits, target):
    logits, (truth, weight) = logits[:, 0].float(), target.unbind(1)
    entropy = F.binary_cross_entropy_with_logits(logits, truth, weight)
    chance = logits.sigmoid() * weight
    # The batch as one picture, too: by themselves, the many frames with no text ask for silence.
    together = soft_iou(chance.view(1, -1), truth.reshape(1, -1))
    return 4 * entropy + 1 - (together + soft_iou(chance, truth)) / 2
