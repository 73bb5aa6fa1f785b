from benchmarks.serving.rounds import main

main()
