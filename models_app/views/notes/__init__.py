from . import editor, listing

urlpatterns = [*listing.urlpatterns, *editor.urlpatterns]
