from .advising import advise as advise
from .evaluation import evaluate as evaluate
from .results import Advice as Advice
from .results import AdviceByTest as AdviceByTest
