"""Prints a digest of ResNet-50's outputs, with seeded weights and inputs."""

import hashlib

import torch
import torchvision

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
model = torchvision.models.resnet50().cuda().eval()
digest = hashlib.sha256()
with torch.no_grad():
    for batch in (1, 8, 32):
        output = model(torch.randn(batch, 3, 224, 224).cuda())
        assert output.isfinite().all()
        digest.update(output.cpu().numpy().tobytes())
print(digest.hexdigest())
