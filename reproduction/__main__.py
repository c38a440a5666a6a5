"""List the commands."""

COMMANDS = {
    "reproduction.table1": "Sui et al., Table 1: the ten phrases of OuluVS",
    "reproduction.table2": "Sui et al., Table 2: an expert against the swarm, on MNIST",
    "reproduction.table3": "Sui et al., Table 3: the settings that each chose",
    "reproduction.table4": "Sui et al., Table 4: other auto-encoders, on MNIST",
    "reproduction.table5": "Sui et al., Table 5: lip reading",
    "reproduction.ouluvs_loso": "lip reading on one corpus, leaving one speaker out",
    "reproduction.cost_study": "Amaral et al., Tables 1 to 3: costs for pre-training",
    "reproduction.readings": "Table 2's question under other readings of the paper",
    "reproduction.ablation": "whether Eq. 14 of Sui et al. trains as printed",
    "reproduction.swarm_ablation": "why their swarm ends behind their expert",
    "reproduction.compare": "a run against the published and the committed tables",
    "reproduction.claims": "the verdict on each claim, from the tables of a run",
    "reproduction.regenerate": "every table, and the verdicts",
    "reproduction.search_study": "the improved search: its fitnesses, and its rivals",
    "reproduction.improved_study": "the improved track with few labels, and on tables",
    "reproduction.learn": "fit a model or features to your own file, and use them",
    "reproduction.lipread": "train a lip reader on your clips, and apply it",
    "reproduction.bench": "speed, beside the peers",
    "lbptop": "LBP-TOP descriptors of videos",
}


def main() -> None:
    print("Commands (each takes --help):")
    for name, job in COMMANDS.items():
        print(f"  python -m {name:<30}{job}")


if __name__ == "__main__":
    main()
