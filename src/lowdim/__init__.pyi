from . import plot as plot
from .categorize.categorizer import Categorizer as Categorizer
from .categorize.som_classifier import SOMClassifier as SOMClassifier
from .features.counts import CountNormalizer as CountNormalizer
from .features.text import TextVectorizer as TextVectorizer
from .io.dataset import Dataset as Dataset
from .io.read import read as read
from .jobs.explore import explore as explore
from .jobs.map import Map as Map
from .linear.kernel_pca import KernelPCA as KernelPCA
from .linear.lsi import LSI as LSI
from .linear.pca import PCA as PCA
from .linear.random_mapping import RandomLSI as RandomLSI
from .linear.random_mapping import RandomMapping as RandomMapping
from .maps.pacmap import PaCMAP as PaCMAP
from .maps.tsne import TSNE as TSNE
from .maps.umap import UMAP as UMAP
from .neighbors.graph import NeighborGraph as NeighborGraph
from .neighbors.graph import neighbor_graph as neighbor_graph
from .persistence.model_file import load as load
from .persistence.model_file import save as save
from .quality.assess import assess as assess
from .runtime.errors import InputError as InputError
from .som.hierarchy import HierarchicalSOM as HierarchicalSOM
from .som.som import SOM as SOM
from .tables.encoder import TableEncoder as TableEncoder

__version__: str
