from lowdim.cli import command

if __name__ == "__main__":  # a local cluster's workers import this file too
    raise SystemExit(command())
