from reproof.cli import main

main()
