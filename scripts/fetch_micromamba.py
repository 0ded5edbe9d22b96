"""Install micromamba from conda-forge with Python alone: fetch_micromamba.py PREFIX."""

import asyncio
import os
import sys

import rattler


async def install(prefix):
    packages = await rattler.solve(
        ["conda-forge"], ["micromamba=2"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, target_prefix=prefix, show_progress=False)


asyncio.run(install(sys.argv[1]))
os._exit(0)  # rattler's threads can crash an interpreter that shuts down around them
