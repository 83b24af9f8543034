from streamhd.cli.app import main

main()
