"""Packs a build into one archive that needs only glibc. It runs in the conda environment that made the build."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PREFIX = Path(sys.prefix).resolve()
HERE = Path(__file__).parent
PLUGINS = ["platforms/libqxcb", "platforms/libqoffscreen", "imageformats/libqsvg", "iconengines/libqsvgicon"]
FONTS = ["Sans", "Sans-Bold", "Sans-Oblique", "Serif", "Serif-Bold", "SansMono"]
# These are compiled into the program, so no file of theirs is carried.
HEADER_LIBRARIES = {"cli11", "eigen", "nlohmann_json", "rapidjson", "tomlplusplus"}
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    """All that it loads but glibc, by the name that the loader asks for."""
    found = re.findall(r"^\s*(\S+) => (.*?)(?: \(0x\w+\))?$", output_of("ldd", binary), re.MULTILINE)
    libraries = {name: Path(path).resolve() for name, path in found if not GLIBC.match(name)}
    for name, path in libraries.items():
        if not path.is_relative_to(PREFIX) or not path.exists():
            sys.exit(f"{binary} needs {name}, which is not in the environment. Add its package to environment.yml.")
    return libraries


def carried_files(program: Path) -> dict[Path, Path]:
    """Each file's place in the bundle, and where it lies in the environment."""
    plugins = [Path(f"lib/qt6/plugins/{name}.so") for name in PLUGINS]
    files = {plugin: PREFIX / plugin for plugin in plugins}
    for binary in [program, *files.values()]:
        files |= {Path("lib", name): path for name, path in libraries_of(binary).items()}
    # conda-forge's package of DejaVu has one face only, but matplotlib's has them all.
    fonts = next(PREFIX.glob("lib/python*/site-packages/matplotlib/mpl-data/fonts/ttf")).resolve()
    files |= {Path(f"share/fonts/DejaVu{face}.ttf"): fonts / f"DejaVu{face}.ttf" for face in FONTS}
    files[Path("licenses/DejaVu.txt")] = fonts / "LICENSE_DEJAVU"
    keymaps = (PREFIX / "share/X11/xkb").resolve()
    return files | {"share/xkb" / file.relative_to(keymaps): file for file in keymaps.rglob("*") if file.is_file()}


def copy_licences(carried: set[Path], folder: Path) -> None:
    """The texts of each package that gave a file, and a list of those packages with their source's recipe."""
    names = {str(file.relative_to(PREFIX)) for file in carried}
    records = sorted((PREFIX / "conda-meta").glob("*.json"))
    packages = [json.loads(record.read_text(encoding="utf-8")) for record in records]
    lines = []
    for package in packages:
        if package["name"] not in HEADER_LIBRARIES and names.isdisjoint(package["files"]):
            continue
        # A library may leave its licence to the package that it was split from, as libfreetype6 does to freetype.
        kin = [one for one in packages if one["name"] in package["name"] and one["version"] == package["version"]]
        places = [Path(one["link"]["source"], top, "licenses") for one in kin for top in ("info", "share")]
        texts = [place for place in places if place.is_dir()]
        if not texts:
            sys.exit(f"The package {package['name']} has no licence to carry. Use another build of it.")
        for place in texts:
            shutil.copytree(place, folder / package["name"], dirs_exist_ok=True)
        lines.append(f"{package['name']} {package['version']} ({package['build']}): {package['license']}\n")
    head = "These are conda-forge's builds. Their recipes, at github.com/conda-forge, name the sources.\n\n"
    (folder / "PACKAGES.txt").write_text(head + "".join(lines), encoding="utf-8")


def assemble(build: Path, bundle: Path) -> None:
    output_of("cmake", "--install", build, "--prefix", bundle, "--component", "program", "--strip")
    files = carried_files(build / "shardscope")
    for place, source in files.items():
        (bundle / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, bundle / place)
    for binary in [bundle / "bin/shardscope", *(bundle / "lib").rglob("*.so*")]:
        if binary.parent == bundle / "lib":
            output_of("strip", "--strip-debug", binary)
        # Unlike a RUNPATH, an RPATH comes before the LD_LIBRARY_PATH that a cluster's modules set.
        libraries = os.path.relpath(bundle / "lib", binary.parent)
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{libraries}", binary)
    shutil.copy(HERE / "shardscope", bundle)
    shutil.copy(HERE / "fonts.conf", bundle / "share/fonts")
    copy_licences(set(files.values()), bundle / "licenses")
    shutil.copy(HERE.parent / "copyright", bundle / "licenses/shardscope.txt")


def main(build: Path) -> None:
    version = output_of(build / "shardscope", "--version").split()[-1]
    name = f"shardscope-{version}-linux-{platform.machine()}"
    with tempfile.TemporaryDirectory() as scratch:
        assemble(build, Path(scratch, name))
        print(shutil.make_archive(str(build / name), "gztar", scratch, name, owner="root", group="root"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
