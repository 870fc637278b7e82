from . import editor, listing, transfer

urlpatterns = [*listing.urlpatterns, *editor.urlpatterns, *transfer.urlpatterns]
