"""Train a small network, then write a paper's table and figure. Arguments: TRAIN TEST OUTPUT."""

import sys
from pathlib import Path

import torch
from torch import nn

import fuselab
from fuselab.losses import GradientLoss, IntensityLoss, SSIMLoss

train, test, output = map(Path, sys.argv[1:])  # TRAIN and TEST hold ir/ and vi/, as MSRS's do
torch.manual_seed(0)
net = nn.Sequential(nn.Conv2d(2, 8, 3, padding=1), nn.LeakyReLU(), nn.Conv2d(8, 1, 1))
net.register_forward_pre_hook(lambda _, pair: torch.cat([x.mean(1, True) for x in pair], 1))
optimiser, files = torch.optim.Adam(net.parameters(), 0.01), sorted(train.glob("ir/*.png"))
for index in torch.randint(len(files), [200]):
    images = (fuselab.read(train / kind / files[index].name)[::4, ::4] for kind in ("ir", "vi"))
    pair = [torch.atleast_3d(torch.tensor(image) / 255).mean(2)[None, None] for image in images]
    fused = net(*pair)  # the hook above makes the pair two gray channels
    loss = sum(term(fused, *pair) for term in (IntensityLoss(), GradientLoss(), SSIMLoss()))
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

scenes = [file.stem for file in sorted(test.glob("ir/*.png"))[:2]]
paper = {"metrics": "en,sd,sf,mi,qabf,ssim", "figure": scenes, "booktabs": True, "label": "tab:1"}
ours = {"Ours #1": net}  # names are plain text, in LaTeX too
print(fuselab.bench(test, output, methods="ave,gf,lap", own_methods=ours, **paper))
