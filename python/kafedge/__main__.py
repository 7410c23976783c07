from kafedge.cli import main

main(prog_name="kafedge")
