def addresses(repository: str, commit: str, path: str) -> list[str]:
    """Where a file of a GitHub repository is served: by GitHub, and by a mirror."""
    return [
        f"https://raw.githubusercontent.com/{repository}/{commit}/{path}",
        f"https://cdn.jsdelivr.net/gh/{repository}@{commit}/{path}",
    ]
