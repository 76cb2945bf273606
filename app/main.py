from kmesn.dashboard import create_page

create_page().servable()
